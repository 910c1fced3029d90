// Moves a value of any type between the lanes of a warp, by one of the functions of group/warp.cl.

#include "group/warp.cl"

#define SHUFFLE(type, to, move_word, from, argument)                                                       \
  {                                                                                                        \
    union { type value; uint words[DIVIDE_UP(sizeof(type), 4)]; } moved = {.words = {0}};                  \
    moved.value = from;                                                                                    \
    UNROLL for (int word = 0; word < DIVIDE_UP(sizeof(type), 4); word++)                                   \
      moved.words[word] = move_word(moved.words[word], argument);                                          \
    to = moved.value;                                                                                      \
  }
