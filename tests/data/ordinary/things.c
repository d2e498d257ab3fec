/* Things that ordinary C programs do. `things NAME` does one, and prints `ok` if it worked. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static int run(const char *thing) {
    char name[200];
    snprintf(name, sizeof name, "/%s", getenv("NAME"));
    if (!strcmp(thing, "temp_file")) return tmpfile() != NULL;
    if (!strcmp(thing, "template")) {
        snprintf(name, sizeof name, "/tmp/%s-XXXXXX", getenv("NAME"));
        return mkstemp(name) >= 0 && !truncate(name, 10) && !access(name, R_OK) && !remove(name);
    }
    if (!strcmp(thing, "semaphore")) {
        sem_t *first = sem_open(name, O_CREAT, 0600, 0), *second = sem_open(name, 0);
        return second != SEM_FAILED && !sem_unlink(name) && !sem_post(first) && !sem_trywait(second);
    }
    if (!strcmp(thing, "shared_memory")) return !ftruncate(shm_open(name, O_CREAT | O_RDWR, 0600), 10) && !shm_unlink(name);
    if (!strcmp(thing, "stack_size")) {
        pthread_attr_t attributes;
        return !pthread_getattr_np(pthread_self(), &attributes);
    }
    if (!strcmp(thing, "old_time_calls")) {
        struct timeval times[2] = {{5, 0}, {7, 0}};
        struct stat status;
        snprintf(name, sizeof name, "/tmp/%s", getenv("NAME"));
        creat(name, 0600);
#ifdef SYS_utimes
        return !syscall(SYS_utimes, name, times) && !stat(name, &status) && status.st_mtime == 7;
#else
        return !utimes(name, times) && !stat(name, &status) && status.st_mtime == 7;
#endif
    }
    return system("exit 0") == 0;
}

int main(int count, char **words) {
    puts(count > 1 && run(words[1]) ? "ok" : "wrong");
}
