! A list of points that are in fact consecutive.
subroutine before(n, point, ice, growth)
  integer, intent(in) :: n, point(n)
  real(8), intent(inout) :: ice(n)
  real(8), intent(in) :: growth(n)
  integer :: k
  do k = 1, n
    ice(point(k)) = 0.5d0*ice(point(k)) + growth(point(k))/(1 + ice(point(k)))
  end do
end subroutine

subroutine after(n, ice, growth)
  integer, intent(in) :: n
  real(8), intent(inout) :: ice(n)
  real(8), intent(in) :: growth(n)
  integer :: k
  do k = 1, n
    ice(k) = 0.5d0*ice(k) + growth(k)/(1 + ice(k))
  end do
end subroutine
