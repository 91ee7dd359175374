/*
 * The channel between the proxy and the sandbox's init. A socket belongs to the network namespace
 * in which it was made, whoever holds it. So init makes sockets on request, and the proxy, whose
 * user owns that namespace, does all the rest with them from outside.
 */
#pragma once

#include "base/error.h"

/* Added to the alarm once, if init will not learn of the command's calls of listen. */
#define ALARM_IS_DEAF (UINT64_C(1) << 32)

/* In init: the two steps of a sandbox_service, and the sandbox's on_listen. */
MUST_CHECK int inside_begin(int channel, struct error *err);
MUST_CHECK int inside_await_proxy(int channel, const void *context, struct error *err);
void inside_raise_alarm(bool is_deaf);

/* In the proxy. */
void inside_attach(int channel);
/* As socket(2), from any thread. The socket does not block. */
int inside_socket(int domain, int type, int protocol);
int inside_stream_socket(int family);
/* Lets the command start. alarm is an eventfd that is to count its calls of listen; or -1. */
void inside_report_ready(int alarm);
void inside_report_failure(const struct error *err);
