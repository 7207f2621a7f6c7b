/* A function for `rotor synthesize --sequence` to shorten. See docs/synthesis.md. */
int magnitude(int x) {
  if (x < 0)
    return -(unsigned)x;
  return x;
}
