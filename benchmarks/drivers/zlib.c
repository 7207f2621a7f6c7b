#include "harness.h"
#include "zlib.h"

static uint8_t plain[7000], packed[9000], again[7000];

static void inflate_in_pieces(uLong size) {
  z_stream stream = {.next_in = packed, .next_out = again}, copy;
  note(inflateInit(&stream));
  for (int status = Z_OK; status == Z_OK; note(status)) {
    stream.avail_in = 1 + below(300), stream.avail_out = 1 + below(300);
    if (stream.total_in + stream.avail_in > size) stream.avail_in = size - stream.total_in;
    if (stream.total_out + stream.avail_out > sizeof again) stream.avail_out = sizeof again - stream.total_out;
    status = inflate(&stream, Z_NO_FLUSH);
    note(stream.total_in), note(stream.adler), note(inflateMark(&stream)), note(inflateSyncPoint(&stream));
  }
  note_bytes(again, stream.total_out), note(inflateCodesUsed(&stream));
  uInt length;
  note(inflateGetDictionary(&stream, again, &length)), note(length);
  note(inflateCopy(&copy, &stream)), note(inflateSync(&copy)), note(inflateEnd(&copy));
  note(inflateReset2(&stream, -9)), note(inflatePrime(&stream, below(20), any()));
  note(inflateSetDictionary(&stream, plain, below(900))), note(inflateValidate(&stream, 1));
  note(inflateEnd(&stream));
}

static void drive(void) {
  for (int round = 0; round < 12; round++) {
    uLong size = below(round % 3 ? sizeof plain : 40), room = sizeof packed, length = sizeof again;
    fill(plain, size, 1 << below(9));
    note(adler32(1, plain, size)), note(adler32_combine(1 + below(60000), 1 + below(60000), any() / 2));
    note(compressBound(size)), note(compress2(packed, &room, plain, size, round % 10));
    note_bytes(packed, room);
    if (round % 4 == 3) packed[below(room)] ^= 4;
    note(uncompress(again, &length, packed, room)), note_bytes(again, length);
    inflate_in_pieces(room);
    note(strlen(zError(2 - round % 9))), note(*zlibVersion()), note(zlibCompileFlags());
  }
}
