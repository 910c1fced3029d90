// What the hash tables share. Keys are unsigned words of WORD_BITS bits, and tables use linear probing.

// The top `bits` bits of a mix of all the word's bits. The host draws `seed`, so no input is always slow.
INLINE ulong home_slot(keys_t word, ulong seed, uint bits) {
#if WORD_BITS == 32
  const uint mixed = (word ^ (uint)seed) * 0x9E3779B1u;
  return ((mixed ^ mixed >> 15) * 0x85EBCA6Bu) >> (32 - bits);
#else
  const ulong mixed = (word ^ seed) * 0x9E3779B97F4A7C15ul;
  return ((mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ul) >> (64 - bits);
#endif
}

// Accesses that may race. A word that is read so changes only one way, and an old value only costs more work.
#ifndef PEEK
#define PEEK(space, type, address) (*(volatile space type *)(address))
#define POKE(address, word) (*(address) = (word))
#endif

// A prefetch into a CPU's second cache, which can have more of them in flight than the first.
#if HOST_COMPILER
#define FETCH_FAR(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define FETCH_FAR(address)
#endif

// Before a loop that gains from unrolling only in a long input.
#if SHORT
#define ROLLED_IF_SHORT ROLLED
#else
#define ROLLED_IF_SHORT
#endif

// The places below `count`. A chunk takes consecutive ones, and the work-items of tiles take turns.
#if GROUP > 1
#define EACH_PLACE(i, count) ROLLED for (ulong i = get_group_id(0) * GROUP + ITEM; i < (count); i += get_global_size(0))
#else
#define EACH_PLACE(i, count)                                                                                           \
  for (ulong share = DIVIDE_UP((ulong)(count), get_num_groups(0)), i = get_group_id(0) * share,                        \
             stop = min(i + share, (ulong)(count));                                                                    \
       i < stop; i++)
#endif

// The places below `count`, among one work-group's items.
#define EACH_IN_GROUP(i, count) ROLLED for (uint i = ITEM; i < (count); i += GROUP)
