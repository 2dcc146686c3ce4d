! A real exponent that a square root would serve.
subroutine before(n, depth, flux)
  integer, intent(in) :: n
  real(8), intent(in) :: depth(n)
  real(8), intent(out) :: flux(n)
  integer :: i
  do i = 1, n
    flux(i) = 1.7d0*depth(i)**1.5d0
  end do
end subroutine

subroutine after(n, depth, flux)
  integer, intent(in) :: n
  real(8), intent(in) :: depth(n)
  real(8), intent(out) :: flux(n)
  integer :: i
  do i = 1, n
    flux(i) = 1.7d0*(depth(i)*sqrt(depth(i)))
  end do
end subroutine
