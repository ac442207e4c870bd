#include "sum.h"

long sum_to(long last) {
    return last * (last + 1) / 2;
}
