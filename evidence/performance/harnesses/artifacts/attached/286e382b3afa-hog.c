/* Busy and idle in turn, for 20 to 400 ms each. */
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}
int main(int count, char **args) {
    srand(atoi(args[1]));
    for (;;) {
        for (long until = now() + 20 + rand() % 380; now() < until;) {}
        usleep(1000 * (20 + rand() % 380));
    }
}
