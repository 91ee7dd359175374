#include "net/threads.h"

#include <pthread.h>

enum {
	THREAD_STACK = 512 << 10
};

bool threads_start(void *(*work)(void *context), void *context)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);

	int code = pthread_create(&thread, &attributes, work, context);

	pthread_attr_destroy(&attributes);
	return code == 0;
}
