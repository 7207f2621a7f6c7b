// A FIFO with its properties. It is safe; with `-D BUG` it takes one word too many.
//
//   rotor solve examples/fifo.sv --top fifo
//   rotor solve examples/fifo.sv --top fifo -D BUG --vcd trace.vcd
//   rotor solve examples/fifo.sv --top fifo --cover

module pointer #(parameter BITS = 2) (
    input clk,
    input advance,
    output logic [BITS-1:0] position = 0
);
  always @(posedge clk) if (advance) position <= position + 1'b1;
endmodule

module fifo #(parameter WIDTH = 4, BITS = 2) (
    input clk,
    input push,
    input pop,
    input [WIDTH-1:0] in,
    output [WIDTH-1:0] out,
    output full,
    output empty
);
  localparam DEPTH = 1 << BITS;

  logic [WIDTH-1:0] words[DEPTH];
  logic [BITS:0] count = 0;
  wire [BITS-1:0] head, tail;
  wire takes = push && !full;

  pointer #(BITS) writer (.clk, .advance(takes), .position(tail));
  pointer #(BITS) reader (.clk, .advance(pop), .position(head));

  assign out = words[head];
  assign empty = count == 0;
`ifdef BUG
  assign full = count > DEPTH;
`else
  assign full = count == DEPTH;
`endif

  always @(posedge clk) begin
    if (takes) words[tail] <= in;
    count <= count + takes - pop;
  end

`ifdef FORMAL
  // Follows one word, chosen freely, on its way through.
  (* anyseq *) wire chooses;
  logic is_following = 0;
  logic [BITS-1:0] slot;
  logic [WIDTH-1:0] word;
  wire leaves = is_following && pop && head == slot;

  always @(posedge clk) begin
    if (!is_following && takes && chooses) {is_following, slot, word} <= {1'b1, tail, in};
    if (leaves) is_following <= 0;
  end

  always @* begin
    if (empty) assume (!pop);

    assert (count <= DEPTH);
    if (leaves) intact : assert (out == word);

    fills : cover (full);
    passes : cover (leaves && full);
  end
`endif
endmodule
