#version 450
// Work-efficient exclusive scan of 256 values a workgroup.
layout(local_size_x = 128) in;

layout(binding = 0, std430) readonly buffer Source { uint values[]; };
layout(binding = 1, std430) writeonly buffer Target { uint sums[]; };
layout(binding = 2, std430) writeonly buffer Totals { uint totals[]; };

const uint N = 2 * gl_WorkGroupSize.x;
shared uint tree[N + N / 32];

// Spreads power-of-two strides over the memory banks.
uint padded(uint i) { return i + i / 32; }

void main() {
    uint lane = gl_LocalInvocationID.x;
    uint base = gl_WorkGroupID.x * N;
    tree[padded(2 * lane)] = values[base + 2 * lane];
    tree[padded(2 * lane + 1)] = values[base + 2 * lane + 1];

    for (uint stride = 1; stride < N; stride *= 2) {
        barrier();
        if (lane < N / (2 * stride))
            tree[padded(stride * (2 * lane + 2) - 1)] += tree[padded(stride * (2 * lane + 1) - 1)];
    }
    barrier();
    if (lane == 0) {
        totals[gl_WorkGroupID.x] = tree[padded(N - 1)];
        tree[padded(N - 1)] = 0;
    }
    for (uint stride = N / 2; stride > 0; stride /= 2) {
        barrier();
        if (lane < N / (2 * stride)) {
            uint left = padded(stride * (2 * lane + 1) - 1);
            uint right = padded(stride * (2 * lane + 2) - 1);
            uint carried = tree[left];
            tree[left] = tree[right];
            tree[right] += carried;
        }
    }
    barrier();
    sums[base + 2 * lane] = tree[padded(2 * lane)];
    sums[base + 2 * lane + 1] = tree[padded(2 * lane + 1)];
}
