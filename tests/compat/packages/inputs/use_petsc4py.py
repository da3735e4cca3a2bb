from petsc4py import PETSc

SIDE = 100
matrix = PETSc.Mat().createAIJ([SIDE * SIDE] * 2, nnz=(5, 4))
for row in range(*matrix.getOwnershipRange()):
    y, x = divmod(row, SIDE)
    matrix[row, row] = 4
    for near_y, near_x in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
        if 0 <= near_y < SIDE and 0 <= near_x < SIDE:
            matrix[row, near_y * SIDE + near_x] = -1
matrix.assemble()

solution, load = matrix.createVecs()
load.set(1)
solver = PETSc.KSP().create()
solver.setOperators(matrix)
solver.setType("cg")
solver.getPC().setType("jacobi")
solver.setTolerances(rtol=1e-12)
solver.solve(load, solution)

PETSc.Sys.Print("ranks", PETSc.COMM_WORLD.size)
PETSc.Sys.Print("result", solution.norm(), solution.max()[1])
