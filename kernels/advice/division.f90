! A divisor that three divisions share.
subroutine before(n, density, mx, my, mz, speed)
  integer, intent(in) :: n
  real(8), intent(in) :: density(n), mx(n), my(n), mz(n)
  real(8), intent(out) :: speed(n)
  integer :: i
  do i = 1, n
    speed(i) = abs(mx(i)/density(i)) + abs(my(i)/density(i)) + abs(mz(i)/density(i))
  end do
end subroutine

subroutine after(n, density, mx, my, mz, speed)
  integer, intent(in) :: n
  real(8), intent(in) :: density(n), mx(n), my(n), mz(n)
  real(8), intent(out) :: speed(n)
  real(8) :: volume
  integer :: i
  do i = 1, n
    volume = 1/density(i)
    speed(i) = abs(mx(i)*volume) + abs(my(i)*volume) + abs(mz(i)*volume)
  end do
end subroutine
