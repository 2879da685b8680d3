/* Keeps output files off disk images. An earlier result or log is replaced as any output is, but
 * none looks like an image: that is a slip such as "-o disk.img". */
#ifndef MB_MACHINE_STORAGE_OUTPUT_H
#define MB_MACHINE_STORAGE_OUTPUT_H

/* Why what is at this path must not be replaced, such as "it holds a file system (ext4)", for the
 * caller to free; or NULL. */
char *storage_why_protected(const char *path);

#endif
