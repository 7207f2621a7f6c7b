#include "harness.h"
#include "core_mqtt_state.h"

static uint8_t bytes[400], *next;
static const MQTTFixedBuffer_t buffer = {bytes, sizeof bytes};
static const char text[200] = "topic/of/some/length";

static int32_t receive(NetworkContext_t *network, void *to, size_t size) {
  return memcpy(to, next, size), next += size, size;
}

static void serialize(void) {
  MQTTConnectInfo_t connect = {below(2), any(), text, 1 + below(9), below(2) ? text : 0, 3, below(2) ? text : 0, 4};
  MQTTPublishInfo_t publish = {below(3), below(2), 0, text, 1 + below(9), text, below(200)};
  MQTTSubscribeInfo_t topics[2] = {{below(3), text, below(9)}, {below(3), text, 5}};
  size_t rest = 0, size = 0, count = 1 + below(2);
  MQTTPublishInfo_t *will = below(2) ? &publish : 0;
  switch (below(8)) {
    case 0: if (!MQTT_GetConnectPacketSize(&connect, will, &rest, &size)) note(MQTT_SerializeConnect(&connect, will, rest, &buffer)); break;
    case 1: if (!MQTT_GetPublishPacketSize(&publish, &rest, &size)) note(MQTT_SerializePublish(&publish, below(300), rest, &buffer)); break;
    case 2: if (!MQTT_GetPublishPacketSize(&publish, &rest, &size)) note(MQTT_SerializePublishHeader(&publish, 7, rest, &buffer, &size)); break;
    case 3: if (!MQTT_GetSubscribePacketSize(topics, count, &rest, &size)) note(MQTT_SerializeSubscribe(topics, count, 300, rest, &buffer)); break;
    case 4: if (!MQTT_GetUnsubscribePacketSize(topics, count, &rest, &size)) note(MQTT_SerializeUnsubscribe(topics, count, 9, rest, &buffer)); break;
    case 5: note(MQTT_SerializeAck(&buffer, "\x40\x50\x62\x70\x10"[below(5)], any())); break;
    case 6: note(MQTT_GetDisconnectPacketSize(&size)), note(MQTT_SerializeDisconnect(&buffer)); break;
    case 7: note(MQTT_GetPingreqPacketSize(&size)), note(MQTT_SerializePingreq(&buffer)); break;
  }
  note(rest), note(size), note_bytes(bytes, 64);
}

static void deserialize(void) {
  MQTTPacketInfo_t packet = {0};
  MQTTPublishInfo_t publish = {0};
  uint16_t id = 0;
  bool is_present = false;
  size_t filled = below(9);
  if (below(2)) fill(bytes, 8, 4), bytes[0] = "\x20\x90\xb0\xd0\x33"[below(5)];
  note(MQTT_ProcessIncomingPacketTypeAndLength(bytes, &filled, &packet)), note(packet.headerLength);
  next = bytes;
  if (MQTT_GetIncomingPacketTypeAndLength(receive, 0, &packet)) return;
  packet.pRemainingData = next, note(packet.remainingLength);
  note(packet.type >> 4 == 3 ? MQTT_DeserializePublish(&packet, &id, &publish) : MQTT_DeserializeAck(&packet, &id, &is_present));
  note(id), note(is_present), note(publish.qos), note(publish.retain), note(publish.topicNameLength), note(publish.payloadLength);
}

static void track(void) {
  static MQTTPubAckInfo_t records[2][4];
  static MQTTContext_t context = {records[0], records[1], 4, 4};
  MQTTPublishState_t state = MQTTStateNull;
  MQTTStateCursor_t cursor = MQTT_STATE_CURSOR_INITIALIZER;
  uint16_t id = below(7), kind = below(4), direction = below(2), qos = below(3);
  switch (below(5)) {
    case 0: note(MQTT_ReserveState(&context, id, qos)); break;
    case 1: note(MQTT_UpdateStatePublish(&context, id, direction, qos, &state)); break;
    case 2: note(MQTT_RemoveStateRecord(&context, 1 + id)); break;
    default: note(MQTT_UpdateStateAck(&context, id, kind, direction, &state));
  }
  note(direction ? MQTT_PublishToResend(&context, &cursor) : MQTT_PubrelToResend(&context, &cursor, &state));
  note(state), note(cursor), note(strlen(MQTT_State_strerror(below(12))));
  for (int i = 0; i < 8; i++) note(records[i / 4][i % 4].packetId), note(records[i / 4][i % 4].publishState);
}

static void drive(void) {
  for (int round = 0; round < 1500; round++) serialize(), deserialize(), track();
}
