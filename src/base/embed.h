/* Puts a text file of the source tree into the binary, so that it needs no other file.
 * scripts/make/embed.mk rebuilds the objects of a folder when such a file in it changes.
 */
#ifndef MB_BASE_EMBED_H
#define MB_BASE_EMBED_H

/* Defines the string `name`, which is global. The path is from the top of the tree. */
#define EMBED_TEXT(name, path)                                                                     \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n" #name ":\n"                                                       \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[] /* NOLINT(bugprone-macro-parentheses): it is a declarator */

#endif
