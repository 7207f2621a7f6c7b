/* From version 15, libc++ leaves the sorting of numbers to its library. */
#pragma once
#pragma GCC system_header
#include <__algorithm/comp.h>

#if _LIBCPP_VERSION >= 15000
_LIBCPP_BEGIN_NAMESPACE_STD
template <class _Comp, class _Iterator> void __sort(_Iterator, _Iterator, _Comp);

#define __ROTOR_SORT(_Type)                                                                          \
  template <> inline void __sort<__less<_Type> &, _Type *>(_Type *__first, _Type *__last, __less<_Type> &) { \
    for (_Type *__next = __first; __next != __last; ++__next) {                                      \
      _Type __value = *__next, *__at = __next;                                                       \
      for (; __at != __first && __value < __at[-1]; --__at) *__at = __at[-1];                        \
      *__at = __value;                                                                               \
    }                                                                                                \
  }
__ROTOR_SORT(char) __ROTOR_SORT(signed char) __ROTOR_SORT(unsigned char)
__ROTOR_SORT(short) __ROTOR_SORT(unsigned short) __ROTOR_SORT(int) __ROTOR_SORT(unsigned)
__ROTOR_SORT(long) __ROTOR_SORT(unsigned long) __ROTOR_SORT(long long) __ROTOR_SORT(unsigned long long)
__ROTOR_SORT(float) __ROTOR_SORT(double) __ROTOR_SORT(long double)
_LIBCPP_END_NAMESPACE_STD
#endif

#include_next <__algorithm/sort.h>
