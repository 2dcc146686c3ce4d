      SUBROUTINE OLD(A, X, N)
      REAL A(N,N), X(N)
      DO 10 J = 1, N ! => omp do private(i)
      DO 10 I = 1, N ! left: inside
   10 A(I,J) = 0
      DO 20 I = 1, N ! => omp do
         X(I) = X(I)
     &        + 1
   20 CONTINUE
      DO 30 J = 2, N ! left: reads what
      DO 30 I = 1, N ! left: ends on the same line
   30 A(I,J) = A(I,J-1)
      IF (N .GT. 9) GO TO 40
      X(1) = 0
   40 DO 50 I = 1, N ! left: has a label
   50 X(I) = 0
      END

      SUBROUTINE WIDE(X, N)
      REAL X(N)
      DO 10 I = 1, N ! => omp parallel do private(the_first_long_name, the_second_long_name, the_third_long_name)
         THE_FIRST_LONG_NAME = X(I)
         THE_SECOND_LONG_NAME = THE_FIRST_LONG_NAME**2
         THE_THIRD_LONG_NAME = THE_SECOND_LONG_NAME**2
         X(I) = THE_THIRD_LONG_NAME
   10 CONTINUE
      END

      SUBROUTINE BLOCKS(X, N)
      REAL X(N)
      COMMON /WORK/ T(9000)
      DO 10 I = 2, N ! left: the same COMMON block
         T(I) = BEFORE(I)
   10 CONTINUE
      END

      FUNCTION BEFORE(I)
      COMMON /WORK/ U(9000)
      BEFORE = U(I-1)
      END
