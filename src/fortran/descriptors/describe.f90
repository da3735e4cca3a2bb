! Has the compiler turn its own array descriptor into a C descriptor; see portable.c.
subroutine hearth_describe(buffer, array)
    implicit none
    type(*), dimension(..) :: buffer
    type(*) :: array
    interface
        subroutine hearth_read_c_descriptor(buffer, array) bind(C)
            type(*), dimension(..) :: buffer
            type(*) :: array
        end subroutine
    end interface
    call hearth_read_c_descriptor(buffer, array)
end subroutine
