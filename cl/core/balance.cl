// A CPU driver hands each core a long run of neighbouring work-groups. Where the last tasks are
// light, such as those of a part-filled block of slices, some cores would get only those.

// This work-group's task in the launch, such that any run of groups has some from all over it.
DEVICE int scattered_group(void) {
    // Neighbours share cache lines, so a few stay together if there are enough.
    const int together = group_count(0) >= 512 ? 8 : 1;
    const int count = group_count(0) / together;
    if (group_id(0) >= count * together) {
        return group_id(0);
    }
    // Steps of about the golden section, and prime to the count so that they visit every task.
    for (int step = (int)(0.618f * (float)count) + 1;; ++step) {
        int divisor = count;
        for (int rest = step % count; rest > 0;) {
            const int next = divisor % rest;
            divisor = rest;
            rest = next;
        }
        if (divisor == 1) {
            return (int)((index_t)(group_id(0) / together) * step % count) * together +
                   group_id(0) % together;
        }
    }
}
