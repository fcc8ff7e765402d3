/* Makes the named pipe of its first argument, prints "ready", and copies what its first writer sends to standard output.
 * With a second argument it reads nothing, until its own input ends. */
#include <stdio.h>

#ifdef _WIN32
#include <windows.h>

static HANDLE channel;

static int create(const char *name) {
    channel = CreateNamedPipeA(name, PIPE_ACCESS_INBOUND, PIPE_TYPE_BYTE, 1, 0, 512, 0, NULL);
    return channel != INVALID_HANDLE_VALUE;
}

static long receive(char *bytes, int room) {
    static int is_connected;
    DWORD count;
    if (!is_connected++) ConnectNamedPipe(channel, NULL);
    return ReadFile(channel, bytes, room, &count, NULL) ? (long)count : 0;
}
#else
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *path;

static int create(const char *name) { return mkfifo(path = name, 0600) == 0; }

static long receive(char *bytes, int room) {
    static int channel = -1;
    if (channel < 0) channel = open(path, O_RDONLY);
    return read(channel, bytes, room);
}
#endif

int main(int count, char **arguments) {
    char bytes[4096];
    if (count < 2 || !create(arguments[1])) return 1;
    puts("ready");
    fflush(stdout);
    if (count > 2) return getchar() != EOF;
    for (long length; (length = receive(bytes, sizeof bytes)) > 0;) fwrite(bytes, 1, length, stdout);
    return 0;
}
