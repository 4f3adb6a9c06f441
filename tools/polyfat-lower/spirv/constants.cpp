/* Variables that start out with an address. steps.h says why they take two steps. */
#include "steps.h"

#include "fatbin/images/spirv_numbers.h"
#include "tools/polyfat-lower/fail.h"

#include <llvm-c/Core.h>
#include <map>
#include <set>

using namespace llvm;

namespace {

/* A placeholder is a 64-bit constant with this high word. Its low word is its place in the list. */
constexpr uint32_t placeholder_mark = 0xadd7e55d;

bool holds_address(const Constant *value) {
    if (isa<ConstantAggregate>(value))
        return any_of(value->operands(), [](const Use &part) { return holds_address(cast<Constant>(part)); });
    return isa<ConstantExpr, GlobalValue>(value);
}

/* The same bytes, with integers for pointers. A generic address of global memory is that memory's own address
 * on every known device. */
Constant *with_placeholders(Constant *value, const GlobalVariable &owner,
                            std::vector<spirv::address> &addresses) {
    if (!holds_address(value))
        return value;
    if (isa<ConstantAggregate>(value)) {
        SmallVector<Constant *> parts;
        for (const Use &part : value->operands())
            parts.push_back(with_placeholders(cast<Constant>(part), owner, addresses));
        const auto *record = dyn_cast<StructType>(value->getType());
        return ConstantStruct::getAnon(parts, record && record->isPacked());
    }
    APInt offset(64, 0);
    Value *base = isa<PtrToIntOperator>(value) ? value->getOperand(0) : value;
    if (base->getType()->isPointerTy())
        base = base->stripAndAccumulateConstantOffsets(owner.getDataLayout(), offset, true);
    if (Operator::getOpcode(base) == Instruction::IntToPtr && offset.isZero())
        return cast<ConstantExpr>(base)->getOperand(0);
    if (isa<ConstantPointerNull>(base))
        return ConstantInt::get(value->getContext(), offset);
    if (!isa<GlobalVariable>(base) || cast<GlobalVariable>(base)->getAddressSpace() != spirv::global_space)
        lower_fail("error: the first value of %s is not supported for spirv64",
                   owner.getName().str().c_str());
    addresses.push_back({base->getName().str(), offset.getZExtValue()});
    return ConstantInt::get(Type::getInt64Ty(value->getContext()),
                            ((uint64_t)placeholder_mark << 32) + addresses.size() - 1);
}

typedef std::vector<uint32_t> words;

/* Holds back the instructions that may come to depend on an address, and then writes each after its operands.
 */
class Patcher {
  public:
    Patcher(ArrayRef<uint32_t> header, const std::vector<spirv::address> &list)
        : output(header.vec()), addresses(list) {}

    void take(ArrayRef<uint32_t> instruction) {
        const uint32_t code = instruction[0] & 0xffff;
        if (code == PF_OP_EXTENSION && StringRef((const char *)&instruction[1]).contains("relaxed_printf"))
            return;
        if (code == PF_OP_NAME)
            ids[(const char *)&instruction[2]] = instruction[1];
        if (code == PF_OP_TYPE_INT && instruction[2] == 32)
            word_type = instruction[1];
        if (code == PF_OP_CONSTANT_NULL &&
            instruction[1] == word_type) /* which is no valid index into a struct */
            return write(PF_OP_CONSTANT, {word_type, instruction[2], 0});
        if (code == PF_OP_FUNCTION && !std::exchange(in_functions, true))
            for (const auto &entry : held)
                release(entry.first);
        const bool is_placeholder = code == PF_OP_CONSTANT && instruction.size() == 5 &&
                                    instruction[4] == placeholder_mark && instruction[3] < addresses.size();
        if (is_placeholder || (!in_functions && (code == PF_OP_VARIABLE || code == PF_OP_CONSTANT_COMPOSITE)))
            held[instruction[2]] = instruction.vec();
        else
            append_range(output, instruction);
    }

    const words &result() const {
        return output;
    }

  private:
    words output;
    const std::vector<spirv::address> &addresses;
    std::map<std::string, uint32_t> ids;
    std::map<uint32_t, words> held;
    std::set<uint32_t> started, finished, computed;
    uint32_t word_type = 0;
    bool in_functions = false;

    void write(uint32_t code, const words &operands) {
        output.push_back((uint32_t)(operands.size() + 1) << 16 | code);
        append_range(output, operands);
    }

    void release(uint32_t id) {
        if (!held.count(id) || finished.count(id))
            return;
        if (!started.insert(id).second)
            lower_fail("error: for spirv64, variables cannot start out with each other's addresses");
        uint32_t code = held[id][0] & 0xffff;
        const words operands(held[id].begin() + 1, held[id].end());
        if (code == PF_OP_CONSTANT) {
            write_address(operands[0], id, addresses[operands[2]]);
        } else {
            for (size_t i = code == PF_OP_VARIABLE ? 3 : 2; i < operands.size(); i++) {
                release(operands[i]);
                if (code != PF_OP_VARIABLE && computed.count(operands[i])) {
                    code = PF_OP_SPEC_CONSTANT_COMPOSITE;
                    computed.insert(id);
                }
            }
            write(code, operands);
        }
        finished.insert(id);
    }

    void write_address(uint32_t type, uint32_t id, const spirv::address &address) {
        const uint32_t variable = ids[address.variable];
        release(variable);
        const uint32_t start = output[3]++; /* the header's count of IDs */
        const uint32_t offset = output[3]++;
        write(PF_OP_SPEC_CONSTANT_OP, {type, start, PF_OP_CONVERT_PTR_TO_U, variable});
        write(PF_OP_CONSTANT, {type, offset, (uint32_t)address.offset, (uint32_t)(address.offset >> 32)});
        write(PF_OP_SPEC_CONSTANT_OP, {type, id, PF_OP_IADD, start, offset});
        computed.insert(id);
    }
};

} // namespace

std::vector<spirv::address> spirv::withhold_addresses(Module &module) {
    std::vector<address> addresses;
    for (GlobalVariable &variable : module.globals())
        if (variable.hasInitializer() && holds_address(variable.getInitializer()))
            variable.replaceInitializer(with_placeholders(variable.getInitializer(), variable, addresses));
    return addresses;
}

LLVMMemoryBufferRef spirv::mend_constants(LLVMMemoryBufferRef code, const std::vector<address> &addresses) {
    constexpr size_t header_size = 5;
    ArrayRef<uint32_t> rest((const uint32_t *)LLVMGetBufferStart(code), LLVMGetBufferSize(code) / 4);
    Patcher patcher(rest.take_front(header_size), addresses);
    for (rest = rest.drop_front(header_size); !rest.empty(); rest = rest.drop_front(rest[0] >> 16))
        patcher.take(rest.take_front(rest[0] >> 16));
    return LLVMCreateMemoryBufferWithMemoryRangeCopy((const char *)patcher.result().data(),
                                                     4 * patcher.result().size(), "");
}
