/* Machines built under root(), and what the doctor says of them. */
#ifndef TEST_ROOTS_H
#define TEST_ROOTS_H

#include "support/support.h"

/* Where the stand-in's first H200 is, and its second. */
#define ADDRESS "0000:00:06.0"
#define SECOND_ADDRESS "0000:01:06.0"
#define RELEASE "580.178.04"
#define SYSTEM_LIBRARIES "/usr/lib/x86_64-linux-gnu"
#define COMPAT "/usr/local/cuda/compat"
#define STUBS "/usr/local/cuda/lib64/stubs"

/* `path` under root(), valid until the next call. */
const char *rooted(const char *path);

void put_h200(const char *address, const char *driver);
void put_module(const char *version);
void put_nodes(void);
/* An H200 with its module and nodes. It has no libcuda yet. */
void put_healthy_machine(void);
void put_orin(void);
void put_toolkit(const char *release);
void put_program(const char *path);

/* Copies the stand-in to FOLDER/libcuda.so.VERSION, and links libcuda.so.1 to it. */
void put_libcuda(const char *folder, const char *version);
/* The same, and loads it with these machines. */
void use_libcuda(const char *folder, const char *version, const char *machines);
/* An isolated probe then finds no driver that loads, even on a machine that has one. */
void hide_libcuda(void);

/* Root may open any file, so permissions are tested as nobody. */
void drop_privileges(void);
void regain_privileges(void);

/* Runs `work` in a forked child, and returns what it returned. */
bool in_a_child(bool (*work)(void));

/* Watches a file, or the files of a folder, under root(). A descriptor of -1 starts afresh. */
int watch_opens(int descriptor, const char *path);
int count_opens(int descriptor);

/* The doctor's text, which lasts until the next call. */
const char *diagnosis(const gpuprobe_options *options);
/* From the first failed line to the end of its fix; "" if nothing failed. */
const char *first_failure(const char *text);

#define assert_lacks(text, part) \
    do { \
        const char *text_ = (text); \
        ck_assert_msg(!strstr(text_, part), "\"%.1500s\" has \"%s\"", text_, part); \
    } while (0)

#endif
