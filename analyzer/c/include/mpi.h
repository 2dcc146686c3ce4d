/* Stands in for the MPI header where there is none: enough to read the loops between the calls. */
#ifndef HABAKKUK_MPI_H
#define HABAKKUK_MPI_H

// clang-format off
typedef int MPI_Comm, MPI_Datatype, MPI_Op, MPI_Request, MPI_Group, MPI_Info, MPI_Win, MPI_File, MPI_Fint;
typedef long MPI_Aint, MPI_Offset;
typedef struct { int MPI_SOURCE, MPI_TAG, MPI_ERROR; } MPI_Status;
enum {
    MPI_SUCCESS, MPI_COMM_WORLD, MPI_COMM_SELF, MPI_COMM_NULL, MPI_COMM_TYPE_SHARED, MPI_INFO_NULL, MPI_REQUEST_NULL,
    MPI_PROC_NULL, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_UNDEFINED, MPI_ORDER_C, MPI_ORDER_FORTRAN, MPI_DATATYPE_NULL,
    MPI_BYTE, MPI_CHAR, MPI_SHORT, MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_LONG_LONG_INT, MPI_UNSIGNED, MPI_UNSIGNED_LONG,
    MPI_UNSIGNED_LONG_LONG, MPI_INT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE,
    MPI_DOUBLE_INT, MPI_DOUBLE_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_BOOL, MPI_PACKED,
    MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX, MPI_MINLOC, MPI_MAXLOC, MPI_LAND, MPI_LOR, MPI_BAND, MPI_BOR,
    MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE,
    MPI_MAX_PROCESSOR_NAME = 256, MPI_MAX_ERROR_STRING = 256
};
#define MPI_IN_PLACE ((void *)1)
#define MPI_STATUS_IGNORE ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE ((MPI_Status *)0)
#ifdef __cplusplus
extern "C"
#endif
double MPI_Wtime(void), MPI_Wtick(void);

#ifdef __cplusplus /* C needs no declarations */
extern "C" int MPI_Init(...), MPI_Init_thread(...), MPI_Initialized(...), MPI_Finalize(...), MPI_Abort(...), MPI_Comm_rank(...),
    MPI_Comm_size(...), MPI_Comm_dup(...), MPI_Comm_split(...), MPI_Comm_split_type(...), MPI_Comm_free(...),
    MPI_Send(...), MPI_Ssend(...), MPI_Recv(...), MPI_Isend(...), MPI_Irecv(...), MPI_Sendrecv(...), MPI_Probe(...),
    MPI_Get_count(...), MPI_Wait(...), MPI_Waitall(...), MPI_Waitany(...), MPI_Test(...), MPI_Barrier(...),
    MPI_Bcast(...), MPI_Reduce(...), MPI_Allreduce(...), MPI_Iallreduce(...), MPI_Scan(...), MPI_Gather(...),
    MPI_Gatherv(...), MPI_Allgather(...), MPI_Allgatherv(...), MPI_Scatter(...), MPI_Scatterv(...), MPI_Alltoall(...),
    MPI_Alltoallv(...), MPI_Dims_create(...), MPI_Cart_create(...), MPI_Cart_coords(...), MPI_Cart_shift(...),
    MPI_Cart_rank(...), MPI_Type_vector(...), MPI_Type_contiguous(...), MPI_Type_create_subarray(...),
    MPI_Type_commit(...), MPI_Type_free(...), MPI_Get_processor_name(...);
#endif
// clang-format on

#endif
