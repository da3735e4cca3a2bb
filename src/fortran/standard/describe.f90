! Has the compiler turn its own array descriptor into a C descriptor; see descriptor.c.
subroutine hearth_describe(buffer, section)
    implicit none
    type(*), dimension(..) :: buffer
    type(*) :: section
    interface
        subroutine hearth_read_c_descriptor(buffer, section) bind(C)
            type(*), dimension(..) :: buffer
            type(*) :: section
        end subroutine
    end interface
    call hearth_read_c_descriptor(buffer, section)
end subroutine
