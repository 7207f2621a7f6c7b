/* What the expressions speak of. The names are short, so that the fuzzer comes upon them. */

enum e { A = -1, B = 5 };
typedef struct s {
  struct s *p;
  unsigned b : 1;
  int i : 5;
  enum e e;
  float f;
  union { long long l; char a[3]; };
} t;

t g[2];
const short m[2][3];
void (*h)(void);

t record(t *p, t r, _Bool b, signed char c, void *v) { return r; }
double number(int i, unsigned long long l, float f, double d) { return d; }
