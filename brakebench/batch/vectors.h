/* Vectors of WIDTH doubles, which fill one register, and the operations that a traced model is made of.

Each operation rounds as IEEE 754 prescribes, and only FMA fuses two, so every instruction set gives the same bits.
A condition is a vector too: a lane has all its bits set where it holds, and none elsewhere. */

#include <math.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#define INLINE static inline __attribute__((always_inline))

typedef double vec __attribute__((ext_vector_type(WIDTH), aligned(8)));
typedef __typeof__((vec)0.0 < (vec)0.0) bits; /* signed integers of 64 bits */
typedef uint64_t unsigned_bits __attribute__((ext_vector_type(WIDTH), aligned(8)));

/* One value of each of the LANES cars that are stepped together. Its parts are vectors. */
typedef double wide __attribute__((ext_vector_type(LANES), aligned(8)));
typedef __typeof__((wide)0.0 < (wide)0.0) wide_bits;
#define PARTS (LANES / WIDTH)

/* An elementary function. Each call has three places among the values: that of its result, and two for arguments. */
typedef void (*OnAList)(wide *values, const int32_t *places, int64_t count);

/* A piece of a step works on one part of the block `m` and of the waiting values `s`. */
#define M(position) m[(position) * PARTS]
#define S(place) s[(place) * PARTS]
#define PIECE(name) \
    static __attribute__((noinline)) void name(vec *restrict m, vec *restrict s, const vec *restrict numbers)
#define FOR_EACH_PART(piece) \
    _Pragma("clang loop unroll(disable)") for (int i = 0; i < PARTS; i++) piece((vec *)m + i, (vec *)s + i, numbers);

#define v_add(a, b) ((a) + (b))
#define v_subtract(a, b) ((a) - (b))
#define v_multiply(a, b) ((a) * (b))
#define v_divide(a, b) ((a) / (b))
#define v_copy(a) (a)
#define v_negative(a) (-(a))
#define v_absolute(a) __builtin_elementwise_abs(a)
#define v_floor(a) __builtin_elementwise_floor(a)
#define v_sqrt(a) __builtin_elementwise_sqrt(a)
#define v_less(a, b) ((vec)((a) < (b)))
#define v_less_equal(a, b) ((vec)((a) <= (b)))
#define v_equal(a, b) ((vec)((a) == (b)))
#define v_not_equal(a, b) ((vec)((a) != (b)))
#define v_both(a, b) ((vec)((bits)(a) & (bits)(b)))
#define v_either(a, b) ((vec)((bits)(a) | (bits)(b)))
#define v_where(condition, a, b) ((bits)(condition) < 0 ? (vec)(a) : (vec)(b))
#define v_maximum(a, b) ({ vec a_ = a, b_ = b; b_ > a_ ? b_ : a_; }) /* these two choose as Python does */
#define v_minimum(a, b) ({ vec a_ = a, b_ = b; b_ < a_ ? b_ : a_; })

/* a·b + c with one rounding. Plain code leaves it to the C library. */
#define FMA(a, b, c) __builtin_elementwise_fma((vec)(a), (vec)(b), (vec)(c))

/* Division is many times slower than anything else. With the divisor's reciprocal at hand, a product and two fused
multiply-adds give the same correctly rounded quotient, unless it overflows or underflows (Markstein's correction). */
#if HAS_FMA
#define v_divide_by_fixed(a, b, reciprocal) \
    ({ vec near = (a) * (reciprocal); FMA(FMA(-near, b, a), reciprocal, near); })
#else
#define v_divide_by_fixed(a, b, reciprocal) ((a) / (b))
#endif

/* These take the result of a comparison, of either width. */
#define ANY(comparison) (__builtin_reduce_or((comparison) < 0) != 0)
#define NOT_ALL(comparison) (__builtin_reduce_and((comparison) < 0) == 0)
