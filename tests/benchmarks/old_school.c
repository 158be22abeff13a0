/* old-school.yaml by hand. Given wolves, ogres and fights, it prints its seconds and the wolves' share of the wins.
   It keeps each band's living members packed together, and counts nothing but the winner. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST = 100, ROOM = 6 };

typedef struct {
  int hit_dice, extra_hp, armour, bonus_damage, size, living;
  int hp[MOST], mobbed[MOST];
} Band;

static uint64_t state = 1;

static inline int below(int count) { /* SplitMix64 */
  uint64_t bits = state += 0x9E3779B97F4A7C15u;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9u;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBu;
  return (int)((bits >> 32) * (uint64_t)count >> 32);
}

static void muster(Band *band) {
  band->living = band->size;
  for (int at = 0; at < band->size; at++) {
    band->hp[at] = band->extra_hp + band->hit_dice;
    band->mobbed[at] = 0;
    for (int die = 0; die < band->hit_dice; die++) band->hp[at] += below(6);
  }
}

static inline void strike(const Band *own, Band *other) {
  int open[MOST], count = 0;
  for (int at = 0; at < other->living; at++) {
    open[count] = at;
    count += other->mobbed[at] < ROOM;
  }
  if (!count) return;
  int foe = open[below(count)], natural = 1 + below(20);
  other->mobbed[foe]++;
  if (natural < 20 && natural + own->hit_dice + other->armour < 20) return;
  other->hp[foe] -= 1 + below(6) + own->bonus_damage;
  if (other->hp[foe] <= 0) {
    other->living--;
    other->hp[foe] = other->hp[other->living];
    other->mobbed[foe] = other->mobbed[other->living];
  }
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  Band bands[2] = {{2, 0, 7, 0, atoi(argv[1])}, {4, 1, 5, 2, atoi(argv[2])}};
  long fights = atol(argv[3]), wins = 0;
  clock_t start = clock();
  for (long fight = 0; fight < fights; fight++) {
    muster(&bands[0]);
    muster(&bands[1]);
    for (int side = below(2); bands[0].living && bands[1].living; side = !side) {
      Band *own = &bands[side], *other = &bands[!side];
      for (int at = 0; at < own->living && other->living; at++) {
        own->mobbed[at] = 0;
        strike(own, other);
      }
    }
    wins += bands[0].living > 0;
  }
  printf("[%f, %f]\n", (double)(clock() - start) / CLOCKS_PER_SEC, (double)wins / fights);
}
