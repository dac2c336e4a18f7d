"""A Yosys techmap that gives an operator's operands one width, as Verilog would implicitly and linters will not."""

_ARITHMETIC = ("add", "sub", "mul", "and", "or", "xor", "divfloor", "modfloor")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_SHIFTS = ("shl", "shr", "sshr", "shift")
_UNARY = ("not", "neg")

_RULE = r"""
(* techmap_celltype = "${cell}" *)
module widen_{cell} (A, {b_port}Y);
  parameter A_SIGNED = 0, B_SIGNED = 0, A_WIDTH = 0, B_WIDTH = 0, Y_WIDTH = 0;
  localparam PAIR = {b_matches} && B_WIDTH > A_WIDTH ? B_WIDTH : A_WIDTH;
  localparam WA = {y_matches} && Y_WIDTH > PAIR ? Y_WIDTH : PAIR;
  localparam WB = {b_matches} ? WA : B_WIDTH;
  localparam WY = {y_matches} ? WA : Y_WIDTH;
  wire _TECHMAP_FAIL_ = A_WIDTH == WA && B_WIDTH == WB && Y_WIDTH == WY;
  (* force_downto *) input [A_WIDTH-1:0] A;
  (* force_downto *) output [Y_WIDTH-1:0] Y;
  (* force_downto *) wire [WA-1:0] a;
  (* force_downto *) wire [WY-1:0] y;
  \$pos #(.A_SIGNED(A_SIGNED), .A_WIDTH(A_WIDTH), .Y_WIDTH(WA)) wider_a (.A(A), .Y(a));
  {operator}
  assign Y = y;
endmodule
"""
_ONE_OPERAND = r"\${cell} #(.A_SIGNED(A_SIGNED), .A_WIDTH(WA), .Y_WIDTH(WY)) _TECHMAP_REPLACE_ (.A(a), .Y(y));"
_TWO_OPERANDS = r"""(* force_downto *) input [B_WIDTH-1:0] B;
  (* force_downto *) wire [WB-1:0] b;
  \$pos #(.A_SIGNED(B_SIGNED), .A_WIDTH(B_WIDTH), .Y_WIDTH(WB)) wider_b (.A(B), .Y(b));
  \${cell} #(.A_SIGNED(A_SIGNED), .B_SIGNED(B_SIGNED), .A_WIDTH(WA), .B_WIDTH(WB), .Y_WIDTH(WY))
    _TECHMAP_REPLACE_ (.A(a), .B(b), .Y(y));"""


def widening_map() -> str:
    """The ``$pos`` cells that it leaves are plain wiring, which ``opt_clean`` dissolves."""
    return "".join(
        _RULE.format(
            cell=cell,
            b_port="" if cell in _UNARY else "B, ",
            b_matches=int(cell in _ARITHMETIC + _COMPARISONS),
            y_matches=int(cell not in _COMPARISONS),
            operator=(_ONE_OPERAND if cell in _UNARY else _TWO_OPERANDS).format(cell=cell),
        )
        for cell in _ARITHMETIC + _COMPARISONS + _SHIFTS + _UNARY
    )
