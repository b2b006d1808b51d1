// A portable kernel that copies a box of elements of 1, 4 or 8 bytes. Places and pitches count elements.
KERNEL void copy_box(unsigned char *to, long to_first, long to_plane, long to_row, const unsigned char *from,
                     long from_first, long from_plane, long from_row, long cells, long rows, long columns, int size) {
    grid_for(i, 0, cells) {
        long line = i / columns, x = i - line * columns, z = line / rows, y = line - z * rows;
        long target = to_first + z * to_plane + y * to_row + x, source = from_first + z * from_plane + y * from_row + x;
        if (size == 8)
            ((GLOBAL long *)to)[target] = ((GLOBAL const long *)from)[source];
        else if (size == 4)
            ((GLOBAL int *)to)[target] = ((GLOBAL const int *)from)[source];
        else
            to[target] = from[source];
    }
}
