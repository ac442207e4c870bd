/* Works for as many steps as its argument says. */
#include <stdlib.h>
int main(int count, char **args) {
    unsigned long state = 1;
    for (long left = atol(args[1]); left > 0; left--) {
        state = state * 6364136223846793005UL + (state >> 29);
        __asm__ volatile("" : "+r"(state));
    }
    return 0;
}
