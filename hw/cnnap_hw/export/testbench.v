// A self-checking testbench for cnnap_core. Written by cnnap export.
//
// It reads the registers that identify the core, sends commands.hex and compares every word that comes back with
// answers.hex. It prints PASS and ends with exit status 0, or else ends with $fatal. In this folder:
//
//   $ iverilog -o testbench cnnap_core_tb.v cnnap_core.v && vvp testbench
//   $ verilator --binary --top-module cnnap_core_tb cnnap_core_tb.v cnnap_core.v && obj_dir/Vcnnap_core_tb
//
// The levels of a scan take turns in its answer, and stalls can change the turns. So nothing stalls here, and each
// command waits for the answer to the last.

module cnnap_core_tb;
  localparam COMMAND_WORDS = @COMMAND_WORDS@;
  localparam ANSWER_WORDS = @ANSWER_WORDS@;
  localparam REGISTERS = @REGISTERS@;
  localparam QUIET_LIMIT = @QUIET_LIMIT@;

  // An address and what it reads, the first at the right.
  localparam [40*REGISTERS-1:0] CONSTANTS = {@CONSTANTS@};

  // TLAST, then TDATA.
  reg [32:0] commands[0:COMMAND_WORDS-1];
  reg [32:0] answers[0:ANSWER_WORDS-1];

  reg aclk = 0, aresetn = 0;
  reg asked = 0;
  integer cycle = 0, quiet = 0;
  integer checked = 0, sent = 0, received = 0;
  integer commands_sent = 0, commands_answered = 0;

  wire [39:0] constant = checked < REGISTERS ? CONSTANTS[40*checked+:40] : 40'd0;
  wire arvalid = aresetn && checked < REGISTERS && !asked;
  wire arready, rvalid;
  wire [31:0] rdata;
  wire [1:0] rresp;

  wire sending = checked == REGISTERS && sent < COMMAND_WORDS && commands_sent == commands_answered;
  wire [32:0] command = sending ? commands[sent] : 33'd0;
  wire [32:0] answer;
  wire taken, answering;

  cnnap_core core (
      .aclk(aclk), .aresetn(aresetn),
      .s_axil_awaddr(8'd0), .s_axil_awvalid(1'b0), .s_axil_awready(),
      .s_axil_wdata(32'd0), .s_axil_wstrb(4'd0), .s_axil_wvalid(1'b0), .s_axil_wready(),
      .s_axil_bresp(), .s_axil_bvalid(), .s_axil_bready(1'b1),
      .s_axil_araddr(constant[39:32]), .s_axil_arvalid(arvalid), .s_axil_arready(arready),
      .s_axil_rdata(rdata), .s_axil_rresp(rresp), .s_axil_rvalid(rvalid), .s_axil_rready(1'b1),
      .s_axis_tdata(command[31:0]), .s_axis_tlast(command[32]), .s_axis_tvalid(sending), .s_axis_tready(taken),
      .m_axis_tdata(answer[31:0]), .m_axis_tlast(answer[32]), .m_axis_tvalid(answering), .m_axis_tready(1'b1)
  );

  initial begin
    $readmemh("commands.hex", commands);
    $readmemh("answers.hex", answers);
    if (commands[COMMAND_WORDS-1][32] !== 1'b1 || answers[ANSWER_WORDS-1][32] !== 1'b1)
      $fatal(1, "FAIL: commands.hex or answers.hex is missing or cut short; run this in their folder");
    forever #5 aclk = !aclk;
  end

  always @(posedge aclk) begin
    cycle <= cycle + 1;
    quiet <= quiet + 1;
    aresetn <= cycle >= 2;

    if (arvalid && arready) asked <= 1;
    if (aresetn && rvalid) begin
      if (rdata !== constant[31:0] || rresp !== 2'd0)
        $fatal(1, "FAIL: register %h reads %h, not %h", constant[39:32], rdata, constant[31:0]);
      asked <= 0;
      checked <= checked + 1;
    end

    if (sending && taken) begin
      quiet <= 0;
      sent <= sent + 1;
      if (command[32]) commands_sent <= commands_sent + 1;
    end

    if (received == ANSWER_WORDS) begin
      if (sent != COMMAND_WORDS) $fatal(1, "FAIL: the answers ended after %0d words of commands", sent);
      $display("PASS: %0d commands, %0d words of answers, %0d cycles", commands_answered, received, cycle);
      $finish;
    end else if (aresetn && answering !== 1'b0) begin
      if (answering !== 1'b1 || answer !== answers[received])
        $fatal(1, "FAIL: word %0d of the answers, in command %0d, is %h, not %h", received + 1, commands_answered + 1,
               answer, answers[received]);
      quiet <= 0;
      received <= received + 1;
      if (answer[32]) commands_answered <= commands_answered + 1;
    end

    if (quiet > QUIET_LIMIT) $fatal(1, "FAIL: the core has stopped, in command %0d", commands_answered + 1);
  end
endmodule
