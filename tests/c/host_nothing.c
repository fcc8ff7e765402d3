/* A library that is no agent. */
int host_nothing(void) { return 0; }
