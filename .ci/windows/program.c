/* The entry point of a program. Rust asks Windows for the arguments. */
#include <stdlib.h>

int main(int count, char **arguments);

void mainCRTStartup(void) { exit(main(0, NULL)); }
