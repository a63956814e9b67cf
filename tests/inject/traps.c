/* traps.c - has ASan report the traps of UBSan, with the line at which each happened.
 *
 * It is linked into the program, since a collector that starts on demand has no environment. */
const char *sanitizer_options(void) __asm__("__asan_default_options");

/* ASan guesses the size of a loaded library's thread-local block from its address. When it guesses
 * wrong, LeakSanitizer crashes at exit, so it is told not to guess. */
const char *sanitizer_options(void)
{
    return "handle_sigill=1:intercept_tls_get_addr=0";
}
