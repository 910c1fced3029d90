// Picks one of two elements with no branch. Compilers do that for `?:` unless they hold floats.

#define ELEMENT_WORDS DIVIDE_UP(sizeof(element_t), 4)
// Past this, masking both elements costs more than a mispredicted branch.
#define MOST_MASKED_WORDS 8

INLINE element_t choose(bool second, element_t a, element_t b) {
  if (!HAS_FLOATS || ELEMENT_WORDS > MOST_MASKED_WORDS)
    return second ? b : a;
  union {
    uint words[ELEMENT_WORDS];
    element_t element;
  } x = {{0}}, y = {{0}};
  x.element = a;
  y.element = b;
  // A compiler that saw through the mask would turn it back into `?:`.
  const volatile uint zero = 0;
  const uint mask = zero - second;
  UNROLL for (int k = 0; k < ELEMENT_WORDS; k++) x.words[k] ^= (x.words[k] ^ y.words[k]) & mask;
  return x.element;
}
