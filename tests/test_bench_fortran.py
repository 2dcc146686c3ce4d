"""habakkuk bench on Fortran. Counts are worked out by hand, and kernels check their inputs with ERROR STOP."""

import json
import shutil
import unittest

from common import run
from test_bench import BenchTest, inputs_of

if not shutil.which("gfortran"):
    raise unittest.SkipTest("needs gfortran")


class Fortran(BenchTest):
    def test_private_procedures_module_variables_and_derived_types(self):
        self.write(
            "grids.f90",
            """
            module grids
              type tile
                real(8), allocatable :: area(:,:)
              end type
              type grid
                integer :: nx, ny
                type(tile), pointer :: tiles(:) => null()
              end type
              real(8), protected :: gravity = 9.5d0
              logical, allocatable :: wet(:,:)
            end module""",
        )
        function = self.timed(
            """
            MODULE ocean
              use grids, only: grid, g => gravity, wet
              private
              real(4), allocatable :: work(:)
            contains
              subroutine step(mesh, h, extra)
                class(grid), intent(in) :: mesh
                real(8), intent(inout) :: h(:,:)
                real(8), optional :: extra
                if (g /= 9.5d0 .or. mesh%nx /= 30) error stop
                do j = 2, mesh%ny
                  do i = 1, mesh%nx
                    if (wet(i,j)) h(i,j) = g * mesh%tiles(2)%area(i,j-1) + work(i)
                  end do
                end do
              end subroutine
            END MODULE""",
            "--set",
            "mesh%nx=30",
            "--set",
            "mesh%ny=20",
            "-I",
            self.folder,
            name="ocean.f90",
        )
        self.assertEqual(function["flops"], 2 * 30 * 19)

    def test_fixed_form_with_a_common_block_and_a_main_program(self):
        source = """\
      PROGRAM MAIN
      CALL ABSENT
      END
C     r\xe9sum\xe9
      DOUBLE PRECISION FUNCTION TOTAL(A, LDA)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(LDA,*)
      COMMON /SIZES/ FLAG, M, W(40), N
      IF (M .NE. 40 .OR. N .NE. 25) STOP 1
      TOTAL = 0
      DO 10 J = 1, N
      DO 10 I = 1, M
   10 TOTAL = TOTAL + W(I) * A(I,J)
      END
"""
        saved = source.replace("\n", "\r\n").encode("latin-1")
        self.assertEqual(self.timed(saved, "--set", "m=40", "--set", "N=25", name="old code.f")["flops"], 2000)
        self.assertIn(
            "runs past the end of w", self.refusal(saved, "--set", "m=41", "--set", "n=25", name="old code.f")
        )

    def test_a_procedure_of_a_main_program(self):
        function = self.timed(
            """
            program model
              implicit none
              integer :: n
              real(8), allocatable :: u(:)
              read (*, *) n
              allocate (u(0:n))
              call damp
            contains
              subroutine damp
                integer :: i
                do i = 1, n
                  u(i) = 0.5d0 * u(i-1) + 1
                end do
              end subroutine
            end program""",
            "--set",
            "n=77",
            name="model.f90",
        )
        self.assertEqual(function["flops"], 154)

    def test_a_first_statement_may_assign_to_a_keyword(self):
        source = "subroutine step(n, a)\nreal a(n)\nclass = 3\na = class * a + 1\nend"
        self.assertEqual(self.timed(source, "--set", "n=20", name="class.f90")["flops"], 40)

    def test_point_wise_procedures(self):
        source = """
            module laws
            contains
              elemental real function pressure(rho, e)
                real, intent(in) :: rho, e
                pressure = 0.4 * rho * e
              end function
              subroutine gradient(ji, jj, p, d)
                real(8) :: p(:,:), d(:,:)
                d(ji,jj) = p(ji+1,jj) - p(ji,jj-1)
              end subroutine
            end module"""
        functions = self.result(source, "--set", "n=12", name="laws.f90")["functions"]
        self.assertEqual({each["name"]: each["flops"] for each in functions}, {"pressure": 24, "gradient": 100})


class Slices(BenchTest):
    def sliced(self, source, *words, **modules):
        for name, text in modules.items():
            self.write(f"lib/{name}.F90", text)
        return self.timed(source, "-I", self.folder / "lib", "--function", "step", *words, name="kernel.f90")

    def test_only_what_the_kernel_names_is_built(self):
        function = self.sliced(
            """
            module ocean
              use grids
              use netcdf
              implicit none
              integer :: file_mode = nf90_clobber, sweeps = 2
            contains
              subroutine dump
                file_mode = nf90_open('x', file_mode)
              end subroutine
              subroutine step(g, h, clock)
                type(grid), intent(in) :: g
                real(wp) :: h(g%n)
                type(nf_clock) :: clock
                integer :: i
                if (sweeps /= 2 .or. weights(2) /= 4) error stop
                do i = 1, g%n
                  h(i) = half * h(i) + g%depth(i)
                end do
              end subroutine
            end module""",
            "--set",
            "g%n=40",
            kinds="module kinds\nuse mpi\nuse iso_fortran_env, only: wp => real64\nend",
            grids="""
            module grids
              use kinds
              use domains, only: domain
              #define HALF 0.5_wp
              real(wp), parameter :: one = 1, half = HALF * one, unused = mpi_tick
              integer weights(2), spare
              data weights /3, 4/
              type grid
                type(domain) :: layout
                integer :: n, comm = mpi_comm_world
                real(wp), allocatable :: depth(:)
              contains
                procedure :: gather
              end type
            contains
              subroutine gather(g)
                class(grid) :: g
                g%comm = mpi_comm_self
              end subroutine
            end module""",
        )
        self.assertEqual(function["flops"], 80)

    def test_private_data_generics_and_bindings_of_other_modules(self):
        function = self.sliced(
            """
            subroutine step(a, s)
              use laws, only: law, apply
              real(8) :: a(*)
              type(law) :: s
              call apply(a)
              call s%damp(a)
            end""",
            "--set",
            "points=30",
            laws="""
            module laws
              private
              public :: law, apply
              integer :: points
              type law
                private
                real(8), allocatable :: rate(:)
              contains
                procedure, private :: damp_all
                generic :: dampen => damp_all
                procedure :: damp => damp_all
              end type
              interface apply
                module procedure apply_4, apply_8
              end interface
            contains
              subroutine apply_4(a)
                real(4) :: a(*)
              end subroutine
              subroutine apply_8(a)
                real(8) :: a(*)
                if (points /= 30) error stop
                a(1:points) = a(1:points) + 1
              end subroutine
              subroutine damp_all(self, a)
                class(law) :: self
                real(8) :: a(*)
                associate (r => self%rate)
                  do i = 1, points
                    a(i) = a(i) * r(i)
                  end do
                end associate
              end subroutine
            end module""",
        )
        self.assertEqual(function["flops"], 60)

    def calling(self, before, after=""):
        return f"""
            subroutine step(n, a, debug)
              use absent
              real(8) :: a(n), total
              logical :: debug
              integer :: last
              {before}
              total = 0
              do i = 1, n
                total = total + a(i)
              end do
              {after}
            end"""

    def test_timers_messages_and_output_do_nothing(self):
        source = self.calling(
            "integer(count_kind) :: repeats; repeats = 1; call timer_start(handle, repeats, label='sum')",
            """call mpi_allreduce(total, a, 1, mpi_real8, mpi_sum, world, last)
               if (last /= mpi_success) then
                 write (log_unit, *) 'failed'
                 call model_abort(last)
               end if
               if (verbose) print *, total""",
        )
        function = self.sliced(source, "--set", "n=70")
        self.assertEqual(function["flops"], 70)
        self.assertIn("do nothing: timer_start, mpi_allreduce", function["assumptions"][0])

    def test_what_an_idle_call_takes_is_still_worked_out(self):
        source = self.write("kernel.f90", self.calling("", "call timer_note(total, units)"))
        done = run(source, "--compiled", "--json", "--machine=haswell", "--set", "n=70")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertGreater(json.loads(done.stdout)["kernels"][0]["compiled"]["pass"]["iterations"], 0)

    def test_a_callee_that_may_compute_leaves_no_rate_unless_it_is_passed_by(self):
        function = self.sliced(self.calling("call smooth(a)", "a(1) = total"), "--set", "n=70")
        self.assertEqual((function["flops"], function["measured"]["gflops"]), (None, None))
        self.assertIn("the work in smooth is not counted", function["reason"])
        source = self.calling("if (debug) call smooth(a)", "a(1) = total")
        self.assertEqual(self.sliced(source, "--set", "n=70")["flops"], 70)
        self.assertIsNone(self.sliced(source, "--set", "n=70", "--set", "debug=1")["flops"])

    def test_a_callee_in_reach_that_cannot_be_built_is_not_counted(self):
        function = self.sliced(
            self.calling("call smooth(a)", "a(1) = total").replace("use absent", "use filters"),
            "--set",
            "n=70",
            filters="module filters\nuse absent\ncontains\nsubroutine smooth(a)\nreal(8) a(9)\na = a * width\nend\nend",
        )
        self.assertIsNone(function["flops"])

    def test_what_bears_on_the_loops_is_refused(self):
        for before, message in (
            ("a(1) = gravity", "it needs gravity, whose declaration is not in reach"),
            ("integer(ik) :: k(9); k = 1", "it needs ik"),
            ("real(wp) :: x; x = 1", "it needs wp"),
            ("call get_bounds(last); a(1:last) = 2 * a(1:last)", "its loops depend on last"),
        ):
            self.assertIn(message, self.refusal(self.calling(before), name="kernel.f90"))

    def test_the_text_keeps_its_strings_its_directives_and_its_lines(self):
        source = f"""
            subroutine step(n, a)
              !$ use omp_lib
              !$ integer :: spare
              real(8) :: a(n); character(200) :: s
              s = 'It''s a ! &
                &{"long " * 20}&
                &{"text " * 10};'
              if (len_trim(s) /= 160 .or. s(1:4) /= "It's" .or. iand(z'ff', 17) /= 17) error stop
              !$omp parallel do &
              !$omp private(i, spare)
              rows: do i = 1, n
                if (omp_get_level() /= 1) error stop
                a(i) = a(i) + 1.e0_8
              end do rows
              WRONG
            end"""
        function = self.sliced(source.replace("WRONG", ""), "--set", "n=9")
        self.assertIn("-fopenmp", function["conditions"]["cflags"])
        self.assertIn("kernel.f90:16:", self.refusal(source.replace("WRONG", "a = s"), name="kernel.f90"))

    def test_an_extent_that_ends_a_loop_leaves_room_for_the_others(self):
        source = """
            subroutine step(nx, last, a)
              real :: a(nx, 40), work(nx, 40)
              work = 0
              do j = 1, 40
                do i = 1, last
                  work(i+1,j) = 2 * a(i,j)
                end do
              end do
              a = work
            end"""
        sizes = self.sliced(source, "--cflags=-fcheck=bounds")["conditions"]["set"]
        self.assertEqual(sizes["nx"], sizes["last"] + 1)

    def test_a_stencil_starts_inside_its_own_arrays(self):
        source = """
            module m
              type grid
                integer :: isd, ied, jsd, jed, isc, iec, jsc, jec
              end type
            contains
              subroutine step(g, h, halo)
                type(grid) :: g
                integer, optional :: halo
                real :: h(g%isd:g%ied, g%jsd:g%jed), flux(g%isd:g%ied, g%jsd:g%jed)
                k = 0
                if (present(halo)) k = max(0, halo)
                do j = g%jsc - k - 1, g%jec + k
                  do i = g%isc - k, g%iec + k
                    flux(i,j) = h(i,j) - h(i-1,j)
                  end do
                end do
                h(g%isc,g%jsc) = flux(g%iec,g%jec)
              end subroutine
            end module"""
        sizes = self.sliced(source, "--set", "g%iec=20", "--set", "g%jec=20", "--cflags=-fcheck=bounds")
        self.assertEqual(sizes["conditions"]["set"]["halo"], 1)


class Switches(BenchTest):
    def test_a_letter_is_a_switch(self):
        source = """
            subroutine step(side, n, a)
              character side
              logical same
              real(8) a(n)
              if (same(side, 'Left')) then
                a = a * a + 1
              else if (side == 'R') then
                a = a + 1
              else
                error stop
              end if
            end
            logical function same(a, b)
              character*1 a, b
              same = ichar(a) == ichar(b)
            end"""
        function = self.timed(source, "--set", "n=20", name="side.f90")
        self.assertEqual((function["flops"], inputs_of(function)["side"][1]), (40, "76, which is 'L'"))
        self.assertEqual(self.timed(source, "--set", "n=20", "--set", "side=82", name="side.f90")["flops"], 20)

    def test_what_is_allocated_is_counted_so(self):
        source = """
            module m
              real(8), allocatable :: w(:)
            contains
              subroutine step(n, a)
                real(8) a(n)
                if (allocated(w)) then
                  a = a * w(1:n) + 1
                else
                  a = a + 1
                end if
              end subroutine
            end module"""
        self.assertEqual(self.timed(source, "--set", "n=20", name="m.f90")["flops"], 40)

    def test_a_test_of_strings_leaves_no_rate(self):
        source = "subroutine step(n, a, how)\ncharacter(8) how\nreal(8) a(n)\nif (how /= 'none') a = a + 1\nend"
        self.assertIsNone(self.timed(source, "--set", "n=20", name="how.f90")["flops"])

    def test_a_list_of_warnings_stays_empty(self):
        source = """
            module m
              integer :: count = 0
              character(80), allocatable :: warnings(:)
            contains
              subroutine step(n, a)
                real(8) a(n)
                do i = 1, count
                  print *, warnings(i)
                end do
                a = a + 1
              end subroutine
            end module"""
        function = self.timed(source, "--set", "n=20", name="m.f90")
        self.assertEqual((function["flops"], function["conditions"]["set"]["count"]), (20, 0))

    def test_data_that_leads_to_output_is_warned_of(self):
        source = "subroutine step(n, a)\nreal a(n)\ndo i = 1, n\nif (a(i) > 0) print *, i\na(i) = a(i) + 1\nend do\nend"
        (function,) = self.result(source, "--set", "n=20", name="noisy.f90")["functions"]
        self.assertIn("input or output 20 times", function["warnings"][0])
