subroutine check(condition, what)
    implicit none
    logical, intent(in) :: condition
    character(len=*), intent(in) :: what
    if (condition) return
    write (0, *) 'wrong: ', what
    error stop 1
end subroutine
