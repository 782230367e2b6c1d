// What kernels.c needs of OpenCL's library, on clang's builtins for AMD.

typedef unsigned uint;
typedef float float4 __attribute__((ext_vector_type(4)));
typedef uint uint4 __attribute__((ext_vector_type(4)));

#define PICK(stem, dimension) (dimension == 0 ? __builtin_amdgcn_##stem##_x() : __builtin_amdgcn_##stem##_y())
#define get_local_id(dimension) PICK(workitem_id, dimension)
#define get_group_id(dimension) PICK(workgroup_id, dimension)
#define get_global_id(dimension) \
  (get_group_id(dimension) * PICK(workgroup_size, dimension) + get_local_id(dimension))
#define barrier(flags)                                      \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define atomic_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define min __builtin_elementwise_min
#define sqrt __builtin_sqrtf
#define fma __builtin_fmaf
#define fmax __builtin_fmaxf
#define fabs __builtin_fabsf
#define exp __builtin_expf
#define log __builtin_logf
