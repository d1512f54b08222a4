// Two libraries, of which the outer needs the inner. To build them:
//
//	cc='x86_64-w64-mingw32-gcc -shared -nostdlib -s -Os -Wl,-e,0,--no-insert-timestamp'
//	$cc -DINNER -o inner.dll libraries.c && $cc -o outer.dll libraries.c inner.dll

#ifdef INNER
__declspec(dllexport) int inner(void) { return 6; }
#else
__declspec(dllimport) int inner(void);
__declspec(dllexport) int outer(void) { return 7 * inner(); }
#endif
