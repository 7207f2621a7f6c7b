/* A parser for the frames of a sensor link, with a bug behind its checksum. See docs/programs.md.

   A frame is      MAGIC  flags  length  payload...  CRC-16 (high byte first)
   and a payload   records, each a tag and what the tag calls for.

   With -DFIXED the bug is gone. */
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

enum { MAGIC = 0xa5, HEADER_SIZE = 3, CRC_SIZE = 2, MAX_FRAME_SIZE = 16 };
enum { VERSION = 1, VERSION_SHIFT = 4, URGENT = 1 << 0, WANTS_REPLY = 1 << 1, RESERVED = 3 << 2 };
enum { NAME_SIZE = 6, MAX_SAMPLES = 8, CHANNELS = 4, MAX_PERIOD = 3600 };

enum tag { PADDING, NAME, SAMPLE, REPEAT, PERIOD, GAIN };

enum status {
  OK,
  TOO_SHORT,
  BAD_MAGIC,
  BAD_VERSION,
  BAD_LENGTH,
  BAD_CRC,
  BAD_TAG,
  BAD_VALUE,
  DUPLICATE,
  TOO_MANY,
};

/* What a frame says. */
struct report {
  bool is_urgent, wants_reply, has_name;
  char name[NAME_SIZE + 1];
  uint16_t period;
  uint8_t gains[CHANNELS];
  uint8_t sample_count;
  int8_t samples[MAX_SAMPLES];
};

/* ---- Reading bytes */

struct reader {
  const uint8_t *bytes;
  uint8_t position, end;
};

static bool is_at_end(const struct reader *reader) { return reader->position == reader->end; }

static bool take(struct reader *reader, uint8_t *byte) {
  if (is_at_end(reader))
    return false;
  *byte = reader->bytes[reader->position++];
  return true;
}

/* One byte for a number below 128, and else two, the low seven bits first. */
static enum status take_number(struct reader *reader, uint16_t *number) {
  uint8_t low, high = 0;
  if (!take(reader, &low))
    return TOO_SHORT;
  if (low & 0x80) {
    if (!take(reader, &high))
      return TOO_SHORT;
    if (high == 0 || high & 0x80)
      return BAD_VALUE;
  }
  *number = high << 7 | (low & 0x7f);
  return OK;
}

/* ---- The checksum */

/* CRC-16 with the polynomial 0x1021, starting from all ones. */
static uint16_t crc16(const uint8_t *bytes, size_t count) {
  uint16_t crc = 0xffff;
  for (size_t i = 0; i < count; i++) {
    crc ^= bytes[i] << 8;
    for (int bit = 0; bit < 8; bit++)
      crc = crc << 1 ^ (crc >> 15) * 0x1021;
  }
  return crc;
}

/* ---- Records */

static bool is_name_character(uint8_t c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-';
}

/* A length, and that many characters. */
static enum status parse_name(struct reader *reader, struct report *report) {
  uint8_t length, c;
  if (report->has_name)
    return DUPLICATE;
  if (!take(reader, &length))
    return TOO_SHORT;
  if (length == 0 || length > NAME_SIZE)
    return BAD_VALUE;
  for (uint8_t i = 0; i < length; i++) {
    if (!take(reader, &c))
      return TOO_SHORT;
    if (!is_name_character(c))
      return BAD_VALUE;
    report->name[i] = c;
  }
  report->has_name = true;
  return OK;
}

/* One signed byte. */
static enum status parse_sample(struct reader *reader, struct report *report) {
  uint8_t value;
  if (!take(reader, &value))
    return TOO_SHORT;
  if (report->sample_count == MAX_SAMPLES)
    return TOO_MANY;
  report->samples[report->sample_count++] = (int8_t)value;
  return OK;
}

/* How many more times the last sample was seen. */
static enum status parse_repeat(struct reader *reader, struct report *report) {
  uint8_t count;
  if (!take(reader, &count))
    return TOO_SHORT;
  if (report->sample_count == 0 || count == 0)
    return BAD_VALUE;
#ifdef FIXED
  if (count > MAX_SAMPLES - report->sample_count)
#else
  if (count >= MAX_SAMPLES) /* The bug: there may be more than one sample already. */
#endif
    return TOO_MANY;
  int8_t last = report->samples[report->sample_count - 1];
  while (count--)
    report->samples[report->sample_count++] = last;
  return OK;
}

/* The seconds between two samples. */
static enum status parse_period(struct reader *reader, struct report *report) {
  uint16_t period;
  if (report->period != 0)
    return DUPLICATE;
  enum status status = take_number(reader, &period);
  if (status != OK)
    return status;
  if (period == 0 || period > MAX_PERIOD)
    return BAD_VALUE;
  report->period = period;
  return OK;
}

/* A channel in the high half of a byte, and its gain in the low half. */
static enum status parse_gain(struct reader *reader, struct report *report) {
  uint8_t both;
  if (!take(reader, &both))
    return TOO_SHORT;
  uint8_t channel = both >> 4, gain = both & 15;
  if (channel >= CHANNELS || gain == 0)
    return BAD_VALUE;
  report->gains[channel] = gain;
  return OK;
}

static enum status parse_record(uint8_t tag, struct reader *reader, struct report *report) {
  switch (tag) {
  case PADDING:
    return OK;
  case NAME:
    return parse_name(reader, report);
  case SAMPLE:
    return parse_sample(reader, report);
  case REPEAT:
    return parse_repeat(reader, report);
  case PERIOD:
    return parse_period(reader, report);
  case GAIN:
    return parse_gain(reader, report);
  default:
    return BAD_TAG;
  }
}

/* ---- Frames */

static enum status check_frame(const uint8_t *frame, size_t size) {
  if (size < HEADER_SIZE + CRC_SIZE)
    return TOO_SHORT;
  if (frame[0] != MAGIC)
    return BAD_MAGIC;
  if (frame[1] >> VERSION_SHIFT != VERSION || frame[1] & RESERVED)
    return BAD_VERSION;
  if (frame[2] != size - HEADER_SIZE - CRC_SIZE)
    return BAD_LENGTH;
  uint16_t sent = frame[size - 2] << 8 | frame[size - 1];
  return crc16(frame, size - CRC_SIZE) == sent ? OK : BAD_CRC;
}

enum status parse_frame(const uint8_t *frame, size_t size, struct report *report) {
  enum status status = check_frame(frame, size);
  if (status != OK)
    return status;
  memset(report, 0, sizeof *report);
  memset(report->gains, 1, sizeof report->gains);
  report->is_urgent = frame[1] & URGENT;
  report->wants_reply = frame[1] & WANTS_REPLY;

  struct reader reader = {frame, HEADER_SIZE, size - CRC_SIZE};
  uint8_t tag;
  while (status == OK && take(&reader, &tag))
    status = parse_record(tag, &reader, report);
  return status;
}

int main(void) {
  uint8_t frame[MAX_FRAME_SIZE];
  struct report report;
  ssize_t size = read(0, frame, sizeof frame);
  if (size < 0 || parse_frame(frame, size, &report) != OK)
    return 0;
  assert(report.sample_count <= MAX_SAMPLES);
  assert(report.name[NAME_SIZE] == 0);
  return 0;
}
