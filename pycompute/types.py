"""OpenCL's vector types as NumPy dtypes, with fields x, y, z, w, s4, s5, ... s15.

In a traced function they compute lane by lane. A type of three lanes has the size of four.
The number counts lanes, not bits: `int8` is eight int32, and `float16` is sixteen float32.
"""

import numpy as np

from pycompute.compiler.dtypes import VECTOR_WIDTHS, DType, vector_dtype


def _family(scalar: type) -> list[DType]:
    return [vector_dtype(np.dtype(scalar), width) for width in VECTOR_WIDTHS]


char2, char3, char4, char8, char16 = _family(np.int8)
uchar2, uchar3, uchar4, uchar8, uchar16 = _family(np.uint8)
short2, short3, short4, short8, short16 = _family(np.int16)
ushort2, ushort3, ushort4, ushort8, ushort16 = _family(np.uint16)
int2, int3, int4, int8, int16 = _family(np.int32)
uint2, uint3, uint4, uint8, uint16 = _family(np.uint32)
long2, long3, long4, long8, long16 = _family(np.int64)
ulong2, ulong3, ulong4, ulong8, ulong16 = _family(np.uint64)
float2, float3, float4, float8, float16 = _family(np.float32)
double2, double3, double4, double8, double16 = _family(np.float64)

__all__ = [name for name, value in globals().items() if isinstance(value, np.dtype)]
