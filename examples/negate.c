/* The rewrite -(x - y) to y - x, which `rotor refine` proves. The difference has a statement of its
   own, or the compiler would make that very rewrite in `src`. */

int src(int x, int y) {
  int difference = x - y;
  return -difference;
}

int tgt(int x, int y) { return y - x; }
