// `hidden_zero() - condition` is a mask that an x86 compiler cannot see through. It would turn a plain choice
// in a loop into a branch, which random data sends the wrong way half the time.
INLINE index_t hidden_zero(void) {
#if HOST_COMPILER
  const volatile index_t zero = 0;
  return zero;
#else
  return 0;
#endif
}
