/* HDF5: each rank writes every third number of a dataset, and all read the whole. */
#include <hdf5.h>
#include <stdio.h>

enum { RANKS = 3, EACH = 100 };

int main(int argc, char **argv)
{
    int rank, own[EACH], all[RANKS * EACH] = {0}, right = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < EACH; i++)
        own[i] = 1 + rank + i * RANKS;
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    hid_t file = H5Fcreate("numbers.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t whole = H5Screate_simple(1, &(hsize_t){(hsize_t)RANKS * EACH}, NULL);
    hid_t set =
        H5Dcreate2(file, "numbers", H5T_NATIVE_INT, whole, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(whole, H5S_SELECT_SET, &(hsize_t){rank}, &(hsize_t){RANKS},
                        &(hsize_t){EACH}, NULL);
    H5Dwrite(set, H5T_NATIVE_INT, H5Screate_simple(1, &(hsize_t){EACH}, NULL), whole, transfer,
             own);
    H5Fflush(file, H5F_SCOPE_GLOBAL);
    MPI_Barrier(MPI_COMM_WORLD);
    H5Dread(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, transfer, all);
    for (int i = 0; i < RANKS * EACH; i++)
        right += all[i] == 1 + i;
    if (H5Dclose(set) == 0 && H5Fclose(file) == 0 && right == RANKS * EACH)
        puts("passed");
    return MPI_Finalize();
}
