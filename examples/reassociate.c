/* Adding in another order can overflow where the original does not: `rotor refine` finds how. */

int src(int first, int second, int third) { return first + third + second; }

int tgt(int first, int second, int third) { return first + second + third; }
