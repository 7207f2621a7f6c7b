#include "harness.h"
#include "lfs.h"

static uint8_t disk[64][256], data[700];

static int read(const struct lfs_config *c, lfs_block_t block, lfs_off_t at, void *to, lfs_size_t size) {
  return note(block), memcpy(to, &disk[block][at], size), 0;
}

static int prog(const struct lfs_config *c, lfs_block_t block, lfs_off_t at, const void *from, lfs_size_t size) {
  return note(block), memcpy(&disk[block][at], from, size), 0;
}

static int erase(const struct lfs_config *c, lfs_block_t block) { return memset(disk[block], 255, 256), 0; }
static int sync(const struct lfs_config *c) { return note(1), 0; }

static const struct lfs_config config = {
    .read = read, .prog = prog, .erase = erase, .sync = sync, .read_size = 16, .prog_size = 16,
    .block_size = 256, .block_count = 64, .cache_size = 32, .lookahead_size = 8, .block_cycles = 5};
static const char *const paths[] = {"a", "b", "d", "d/a", "d/e", "d/e/f", "/"};
static lfs_t lfs;

static void use_file(const char *path) {
  lfs_file_t file;
  if (lfs_file_open(&lfs, &file, path, LFS_O_RDWR | LFS_O_CREAT) < 0) return;
  fill(data, sizeof data, 256);
  note(lfs_file_seek(&lfs, &file, below(300), LFS_SEEK_SET));
  note(lfs_file_write(&lfs, &file, data, below(sizeof data))), note(lfs_file_tell(&lfs, &file));
  note(below(3) ? lfs_file_sync(&lfs, &file) : lfs_file_truncate(&lfs, &file, below(400)));
  note(lfs_file_rewind(&lfs, &file)), note(lfs_file_read(&lfs, &file, data, sizeof data));
  note_bytes(data, sizeof data), note(lfs_file_size(&lfs, &file)), note(lfs_file_close(&lfs, &file));
}

static void list(const char *path) {
  lfs_dir_t folder;
  struct lfs_info info;
  if (lfs_dir_open(&lfs, &folder, path) < 0) return;
  note(lfs_dir_seek(&lfs, &folder, below(3)));
  while (lfs_dir_read(&lfs, &folder, &info) > 0) note(info.type), note(*info.name), note(lfs_dir_tell(&lfs, &folder));
  note(lfs_dir_rewind(&lfs, &folder)), note(lfs_dir_close(&lfs, &folder));
}

static void drive(void) {
  note(lfs_format(&lfs, &config)), note(lfs_mount(&lfs, &config));
  for (int round = 0; round < 300; round++) {
    const char *path = paths[below(6)], *other = paths[below(7)];
    struct lfs_info info = {0};
    switch (below(10)) {
      case 0: note(lfs_mkdir(&lfs, path)); break;
      case 1: note(lfs_remove(&lfs, path)); break;
      case 2: note(lfs_rename(&lfs, paths[round % 2], path)); break;
      case 3: note(lfs_stat(&lfs, path, &info)), note(info.type), note(info.size); break;
      case 4: note(lfs_setattr(&lfs, path, 7, data, 5)), note(lfs_removeattr(&lfs, other, 7)); break;
      case 5: note(lfs_getattr(&lfs, path, 7, data, 8)), note_bytes(data, 8), list(other); break;
      case 6: note(lfs_fs_size(&lfs)), note(lfs_fs_gc(&lfs)), note(lfs_fs_mkconsistent(&lfs)); break;
      case 7: note(lfs_unmount(&lfs)), note(lfs_mount(&lfs, &config)); break;
      default: use_file(path);
    }
  }
  note_bytes(disk, sizeof disk);
}
