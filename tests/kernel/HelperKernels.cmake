# Writes LLVM IR with a kernel for each intrinsic that the SPIR-V translator may replace, for each width and for 1, 3 and
# 4 components. No source language reaches all of these. A kernel stores a result, or the flag of an overflow.
function(zesim_write_helper_kernels output)
  set(text "target triple = \"spir64\"\ndeclare spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32)\n")
  set(global "ptr addrspace(1)")
  foreach(name fshl fshr bswap bitreverse uadd sadd usub ssub umul smul)
    foreach(bits 8 16 32 64)
      foreach(count 1 3 4)
        set(type "<${count} x i${bits}>")
        set(flag "<${count} x i1>")
        set(suffix v${count}i${bits})
        if(count EQUAL 1)
          set(type i${bits})
          set(flag i1)
          set(suffix i${bits})
        endif()
        if(name MATCHES "^fsh")
          set(call "%result = call ${type} @llvm.${name}.${suffix}(${type} %a, ${type} %b, ${type} %c)")
        elseif(name MATCHES "^[us]")
          set(call "%both = call {${type}, ${flag}} @llvm.${name}.with.overflow.${suffix}(${type} %a, ${type} %b)
            %flag = extractvalue {${type}, ${flag}} %both, 1
            %result = zext ${flag} %flag to ${type}")
        elseif(name STREQUAL bswap AND bits EQUAL 8)
          continue()
        else()
          set(call "%result = call ${type} @llvm.${name}.${suffix}(${type} %a)")
        endif()
        string(APPEND text "define spir_kernel void @${name}_${bits}_${count}(${global} %out, ${global} %as, ${global} %bs, ${global} %cs) {
          %id = call spir_func i64 @_Z33__spirv_BuiltInGlobalInvocationIdi(i32 0)\n")
        foreach(operand a b c)
          string(APPEND text "%${operand}.at = getelementptr [${count} x i${bits}], ${global} %${operand}s, i64 %id
            %${operand} = load ${type}, ${global} %${operand}.at, align 1\n")
        endforeach()
        string(APPEND text "${call}
          %at = getelementptr [${count} x i${bits}], ${global} %out, i64 %id
          store ${type} %result, ${global} %at, align 1
          ret void\n}\n")
      endforeach()
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "${text}" @ONLY)
endfunction()
