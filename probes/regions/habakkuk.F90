! Marks regions of a program for `habakkuk run`, as habakkuk.h does:
!
!     use habakkuk
!     call hk_region_begin('smooth')
!     ...
!     call hk_region_end('smooth', nx*ny)
!
! The module holds only interfaces, so it adds nothing to link. Compiled with -DHABAKKUK_DISABLE, it holds
! empty procedures instead, and its object file takes the library's place.
module habakkuk
  implicit none
  private
  public :: hk_region_begin, hk_region_end

  interface hk_region_end
    procedure hk_region_end32, hk_region_end64
  end interface

#ifdef HABAKKUK_DISABLE
contains
#else
  interface
#endif
    subroutine hk_region_begin(name)
      character(*), intent(in) :: name
    end subroutine

    subroutine hk_region_end32(name, iterations)
      use, intrinsic :: iso_fortran_env, only: int32
      character(*), intent(in) :: name
      integer(int32), intent(in) :: iterations
    end subroutine

    subroutine hk_region_end64(name, iterations)
      use, intrinsic :: iso_fortran_env, only: int64
      character(*), intent(in) :: name
      integer(int64), intent(in) :: iterations
    end subroutine
#ifndef HABAKKUK_DISABLE
  end interface
#endif
end module
