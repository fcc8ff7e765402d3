/* Runs the rest of its command line, after it has printed that process's id, which differs from Linux's. The process
 * reads from a pipe of Windows, since `System.in.available()` fails on one of Linux. It ends with this one. */
#include <stdio.h>
#include <windows.h>

static DWORD WINAPI copy_input(void *pipe) {
    char bytes[4096];
    DWORD count;
    while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), bytes, sizeof bytes, &count, NULL) && count > 0) {
        WriteFile(pipe, bytes, count, &count, NULL);
    }
    return CloseHandle(pipe);
}

int main(void) {
    /* Wine puts this program's name in quotes. */
    WCHAR *command = wcschr(GetCommandLineW() + 1, L'"') + 2;
    STARTUPINFOW start = {
        .cb = sizeof start,
        .dwFlags = STARTF_USESTDHANDLES,
        .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
        .hStdError = GetStdHandle(STD_ERROR_HANDLE),
    };
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE};
    HANDLE input, job = CreateJobObjectW(NULL, NULL);
    PROCESS_INFORMATION child;
    DWORD code;
    if (!SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits)
        || !AssignProcessToJobObject(job, GetCurrentProcess())
        || !CreatePipe(&start.hStdInput, &input, NULL, 0)
        || !SetHandleInformation(start.hStdInput, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
        || !CreateProcessW(NULL, command, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &start, &child)) {
        fprintf(stderr, "cannot start %ls: error %lu\n", command, GetLastError());
        return 127;
    }
    printf("%lu\n", child.dwProcessId);
    fflush(stdout);
    ResumeThread(child.hThread);
    CreateThread(NULL, 0, copy_input, input, 0, NULL);
    WaitForSingleObject(child.hProcess, INFINITE);
    GetExitCodeProcess(child.hProcess, &code);
    /* An end with more than 255 is a crash, which Linux would cut to its last byte. */
    ExitProcess(code > 255 ? 255 : code);
}
