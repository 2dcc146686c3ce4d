! A matrix product that sweeps a large matrix for each column.
subroutine before(n, m, a, b, c)
  integer, intent(in) :: n, m
  real(8), intent(in) :: a(n, n), b(n, m)
  real(8), intent(inout) :: c(n, m)
  integer :: i, j, k
  do j = 1, m
    do k = 1, n
      do i = 1, n
        c(i, j) = c(i, j) + a(i, k)*b(k, j)
      end do
    end do
  end do
end subroutine

subroutine after(n, m, a, b, c)
  integer, intent(in) :: n, m
  real(8), intent(in) :: a(n, n), b(n, m)
  real(8), intent(inout) :: c(n, m)
  integer :: i, j, k, block
  do block = 1, n, 256
    do j = 1, m
      do k = block, min(block + 255, n)
        do i = 1, n
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
  end do
end subroutine
