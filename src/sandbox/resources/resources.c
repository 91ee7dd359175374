#include "sandbox/resources/resources.h"

#include <seccomp.h>

#include "base/notice.h"
#include "sandbox/resources/kernel_files.h"

enum {
	/* Of 1000. When the machine runs out of memory, the kernel then turns to the sandbox first.
	 */
	OOM_SCORE = 500
};

static void try_cgroup(struct resources *resources, const struct sandbox *sandbox)
{
	AUTO(delegation) struct delegation delegation = delegation_find();
	uint64_t memory = delegation.has_memory ? sandbox->max_memory : 0;
	AUTO(mem)
	char *processors = delegation.has_cpuset ? processors_list(&resources->processors) : NULL;
	struct error err;

	if (!memory && !processors)
		return;
	if (cgroup_create(&resources->cgroup, &delegation, memory, processors, &err) < 0) {
		notice("the limits are kept without a cgroup: %s", err.message);
		return;
	}
	resources->memory_by_cgroup = memory > 0;
	resources->processors_by_cgroup = processors != NULL;
}

int resources_reserve(struct resources *resources, const struct sandbox *sandbox, struct error *err)
{
	if (sandbox->max_cpus && processors_choose(&resources->processors, sandbox->max_cpus,
						   sandbox->layout->home, err) < 0)
		return -1;
	if (sandbox->max_cpus || sandbox->max_memory)
		try_cgroup(resources, sandbox);
	return 0;
}

static int raise_oom_score(void)
{
	AUTO(bytes) struct bytes present = kernel_file_read("/proc/self", "oom_score_adj");
	AUTO(mem) char *score = text_format("%d", OOM_SCORE);

	if (strtol(bytes_text(&present), NULL, 10) >= OOM_SCORE)
		return 0;
	return kernel_file_write("/proc/self", "oom_score_adj", score);
}

int resources_enter(const struct resources *resources, const struct sandbox *sandbox,
		    struct error *err)
{
	if (sandbox->max_memory && raise_oom_score() < 0)
		return error_errno(err, "cannot set the sandbox's oom_score_adj");
	return resources->cgroup.path ? cgroup_join(&resources->cgroup, err) : 0;
}

/* Gives a negative errno, as libseccomp does. */
static int fill_filter(scmp_filter_ctx filter, bool fixes_affinity, bool fixes_cgroup)
{
	int result = seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);

	if (result == 0 && seccomp_arch_native() == SCMP_ARCH_AARCH64)
		result = seccomp_arch_add(filter, SCMP_ARCH_ARM);
	if (result == 0 && seccomp_arch_native() == SCMP_ARCH_X86_64)
		result = seccomp_arch_add(filter, SCMP_ARCH_X86);
	/* It succeeds and does nothing: an error would make pthread_create fail for a pinned
	 * thread. */
	if (result == 0 && fixes_affinity)
		result =
			seccomp_rule_add(filter, SCMP_ACT_ERRNO(0), SCMP_SYS(sched_setaffinity), 0);
	/* CLONE_INTO_CGROUP takes a cgroup from a read-only mount too. Callers fall back on clone.
	 */
	if (result == 0 && fixes_cgroup)
		result = seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), 0);
	return result;
}

int resources_seal(const struct resources *resources, const struct sandbox *sandbox,
		   struct error *err)
{
	bool fixes_affinity = sandbox->max_cpus && !resources->processors_by_cgroup;
	bool has_cgroup = resources->cgroup.path != NULL;

	if (!fixes_affinity && !has_cgroup)
		return 0;
	if (sandbox->max_cpus && processors_bind(&resources->processors, err) < 0)
		return -1;
	if (has_cgroup)
		cgroup_show();

	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	int result = filter ? fill_filter(filter, fixes_affinity, has_cgroup) : -ENOSYS;

	if (result == 0)
		result = seccomp_load(filter);
	seccomp_release(filter);
	errno = -result;
	return result < 0 ? error_errno(err, "cannot load the filter that keeps the limits") : 0;
}

const char *resources_describe_memory(const struct delegation *delegation)
{
	return delegation->has_memory ? "by a cgroup" : "by measuring";
}

const char *resources_describe_processors(const struct delegation *delegation)
{
	return delegation->has_cpuset ? "by a cgroup" : "by affinity";
}

void resources_cleanup(struct resources *resources)
{
	cgroup_cleanup(&resources->cgroup);
	processors_cleanup(&resources->processors);
}
