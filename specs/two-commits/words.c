/* Counts the words on stdin: the program that spec.toml builds from two commits. */
#include <stdio.h>

int main(void) {
    static unsigned char buffer[1 << 16];
    unsigned long long words = 0;
    int in_word = 0;
    size_t length;
    while ((length = fread(buffer, 1, sizeof buffer, stdin)) > 0) {
        for (size_t at = 0; at < length; at++) {
            int is_letter = buffer[at] > ' ';
            words += is_letter & !in_word;
            in_word = is_letter;
        }
    }
    printf("%llu\n", words);
    return ferror(stdin);
}
